"""Reading what a test run reported, from its output or from report files."""

from firsthand.runners.reports.files import read_files
from firsthand.runners.reports.model import Failure, Report
from firsthand.runners.reports.output import read_output

__all__ = ["Failure", "Report", "read_files", "read_output"]
