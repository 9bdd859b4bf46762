"""What every graph's steps need."""
