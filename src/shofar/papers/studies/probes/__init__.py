"""The probe classifier against FrugalSVC, the paper's programs and measured matrices."""
