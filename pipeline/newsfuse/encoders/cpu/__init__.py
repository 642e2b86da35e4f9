"""Encoders on an x86 CPU: exported once, quantised to int8 if asked, kept in the cache and run by OpenVINO."""
