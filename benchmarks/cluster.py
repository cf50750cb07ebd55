"""A Ray cluster on this machine that stays on loopback, for the benchmark and the tests."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def local_cluster(cpus: int) -> Iterator[None]:
    """Start Ray with no dashboard, no usage reports and no look at the network."""
    if "ray" in sys.modules and sys.modules["ray"]._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise RuntimeError("Ray was imported before it could be confined to loopback")
    with tempfile.TemporaryDirectory() as home:
        # Without this file, Ray asks the clouds' metadata servers even with reports off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            # On any system: take 127.0.0.1, not the address that routes to a public DNS server.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
        }
        with patch.dict(os.environ, settings):
            import ray

            ray.init(
                address="local",
                num_cpus=cpus,
                num_gpus=0,
                resources={"TPU": 0},  # a TPU is described by a metadata server too
                include_dashboard=False,
                log_to_driver=False,
                object_store_memory=1 << 30,
                _temp_dir=home,
            )
            try:
                yield
            finally:
                ray.shutdown()
