"""A module for each job type. The catalogue takes every `JobType` that it finds here."""
