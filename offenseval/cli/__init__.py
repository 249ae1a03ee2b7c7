"""What every command line shares: error handling and options."""
