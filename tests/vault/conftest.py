from uuid import uuid4

import pytest

from tests.support.api import body_of
from tests.support.sites import serve as serve


@pytest.fixture
def secret(api, code):
    """The value of a new secret that is named as `code`."""
    value = f"{uuid4().hex[:12]} p/w+'\"é&{uuid4().hex[:12]}"
    body_of(api.put(f"/secrets/{code}", json={"value": value}))
    return value
