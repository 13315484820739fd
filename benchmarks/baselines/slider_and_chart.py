"""A bare Streamlit page with one slider and one Plotly chart."""

import plotly.graph_objects as go
import streamlit as st

slope = st.slider("Slope", 0, 100, 50)
st.plotly_chart(go.Figure(go.Scatter(y=[slope * x for x in range(32)])), key="chart")
