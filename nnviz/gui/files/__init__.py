"""Opening and saving, and keeping work safe from a crash."""
