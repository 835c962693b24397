"""A module for each resource. The app serves the `router` of each under `/api/v1`."""
