"""From findings to an edit plan, its log and its effects."""
