"""The REST API: a router per resource. HTTP ends here."""
