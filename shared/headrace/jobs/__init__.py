"""The catalogue of job types, and what a job may ask of its worker."""
