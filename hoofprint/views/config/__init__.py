"""What `hoofprint config` prints."""
