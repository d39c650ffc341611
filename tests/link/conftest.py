from native_fixtures import *  # noqa: F403
