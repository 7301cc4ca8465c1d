"""The vocabulary: resources, configuration, commands, events and life cycles."""
