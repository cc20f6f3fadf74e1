"""From run folders to measures, intervals, tables and figures. Nothing here trains or imports torch."""
