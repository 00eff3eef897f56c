"""What the files of Office and LibreOffice have in common."""
