// Tells Python of clicks and zooms on a Plotly chart that Streamlit has drawn.
export default function ({ data, setTriggerValue }) {
  const tell = (click) => click && setTriggerValue("clicked", click);
  const clicked = ({ points }) => tell(points[0].customdata);
  const zoomed = (change) =>
    "xaxis.range[0]" in change && setTriggerValue("zoomed", [change["xaxis.range[0]"], change["xaxis.range[1]"]]);

  // Streamlit replaces the chart's element at will, so listen anew whenever the pointer comes over one.
  const listen = ({ target }) => {
    const chart = target.closest?.(data.chart);
    if (!chart?.on) return;
    chart.removeListener("plotly_click", chart.chronotale?.clicked ?? clicked);
    chart.removeListener("plotly_relayout", chart.chronotale?.zoomed ?? zoomed);
    chart.chronotale = { clicked, zoomed };
    chart.on("plotly_click", clicked);
    chart.on("plotly_relayout", zoomed);
  };

  const clickedLabel = ({ target }) => {
    const chart = target.closest?.(data.chart);
    const label = target.closest?.(".ytick");
    if (chart && label) tell(chart.layout.meta?.rows[chart.layout.yaxis.tickvals.indexOf(label.__data__.x)]);
  };

  window.chronotaleCharts ??= {};
  window.chronotaleCharts[data.chart]?.abort();
  const { signal } = (window.chronotaleCharts[data.chart] = new AbortController());
  document.addEventListener("pointerover", listen, { signal, capture: true });
  document.addEventListener("pointerdown", listen, { signal, capture: true });
  document.addEventListener("click", clickedLabel, { signal });
}
