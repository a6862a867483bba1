import os

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Tests never touch the user's feature cache or downloaded data."""
    os.environ["TAB_NCL_CACHE"] = str(tmp_path_factory.mktemp("features"))
    os.environ["TAB_NCL_DATA"] = str(tmp_path_factory.mktemp("data"))
