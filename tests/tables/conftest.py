from tests.batches.conftest import mart, warm_sandbox

__all__ = ["mart", "warm_sandbox"]
