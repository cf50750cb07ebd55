"""From a decision to revised records, reasons and a summary."""
