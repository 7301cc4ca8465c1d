pytest_plugins = ["tests.postgres", "tests.programs"]
