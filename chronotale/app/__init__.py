"""The Streamlit app. Text from data reaches a page only through `markup` or as a component's data."""
