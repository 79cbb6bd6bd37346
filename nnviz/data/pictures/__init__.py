"""Pictures as rows: from a folder, from a table of pixels, or one at a time to ask about."""

SUFFIXES = ".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp"
