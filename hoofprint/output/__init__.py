"""What every feature prints with: text, tables, units, JSON, progress and shared options."""
