"""A bare Streamlit app that imports JAX."""

import jax
import streamlit as st

st.title(f"JAX {jax.__version__}")
