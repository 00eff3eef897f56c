"""What the services, the gateway and the commands must agree on, beyond the protos."""
