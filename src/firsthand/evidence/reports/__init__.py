"""Reading what a test run reported, from its output or from report files."""

from firsthand.evidence.reports.files import read_files
from firsthand.evidence.reports.model import Failure, Report
from firsthand.evidence.reports.output import read_output

__all__ = ["Failure", "Report", "read_files", "read_output"]
