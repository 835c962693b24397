"""Redis: the arq queues and the report stream."""

import sys
from importlib import import_module
from types import ModuleType

# redis-py imports PyJWT, and with it 10 MB of cryptography, only to read Entra ID tokens. No Redis
# URL leads there, so it is given an empty module instead. Everyone else still gets the real one.
if "jwt" not in sys.modules:
    sys.modules["jwt"] = ModuleType("jwt")
    try:
        import_module("redis.asyncio")
    finally:
        del sys.modules["jwt"]
