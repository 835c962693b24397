"""The steps of `transform`. Each turns a relation into another; `steps` lists them all."""
