"""What the texts and the presentations of LibreOffice and OpenOffice have in common."""
