"""What the formats of workbooks have in common."""
