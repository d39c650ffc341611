"""Teaching a student from an exact or a trained teacher."""
