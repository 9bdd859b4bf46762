"""What both graphs do."""
