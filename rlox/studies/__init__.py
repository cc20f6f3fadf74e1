"""Studies: from a file in `conf/study/` to a sweep, and from its runs to a folder of tables and figures."""
