"""What the pages of reports, sweeps and audits share."""
