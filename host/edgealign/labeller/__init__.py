"""The recurrent model that predicts the angles of antibody loops."""
