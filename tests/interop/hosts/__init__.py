"""The parts of check_hosts.py."""
