"""What Dialin itself costs in CPU, memory and waiting."""
