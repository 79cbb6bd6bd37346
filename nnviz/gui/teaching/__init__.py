"""Lessons, presenting and the doctor."""
