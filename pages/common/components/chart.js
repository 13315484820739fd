const CLEAR = "rgba(0,0,0,0)";
const AXIS = {
  automargin: true,
  gridcolor: "rgba(134,143,160,0.22)",
  zerolinecolor: "rgba(134,143,160,0.45)",
  spikethickness: 1,
};

function template(frame) {
  const style = getComputedStyle(frame);
  const font = { family: style.fontFamily, size: parseFloat(style.fontSize) };
  const axis = { ...AXIS, title: { font, standoff: font.size } };
  const layout = {
    font,
    hoverlabel: { font: { ...font, color: "#fff" }, bgcolor: "#1a2233", bordercolor: "#868fa0" },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", bgcolor: CLEAR },
    // Room for the usual labels. Plotly makes more if it must, but then draws the chart twice.
    margin: { l: 6 * font.size, r: 8, t: 3.4 * font.size, b: 4.6 * font.size, pad: 6 },
    paper_bgcolor: CLEAR,
    plot_bgcolor: CLEAR,
    xaxis: { ...axis, showgrid: false, zeroline: false },
    yaxis: axis,
  };
  return { layout };
}

function load(address) {
  return (globalThis.arrayscopePlotly ??= new Promise((onload, fail) => {
    const onerror = () => fail((globalThis.arrayscopePlotly = null));
    document.head.append(Object.assign(document.createElement("script"), { src: address, onload, onerror }));
  }));
}

async function draw(frame) {
  try {
    await load(frame.wanted.library);
  } catch {
    frame.textContent = "The chart could not be loaded. Reload the page to try again.";
    return;
  }
  const { figure } = frame.wanted;
  const [width, height] = [frame.clientWidth, frame.clientHeight];
  const drawing = `${width} ${height} ${figure}`;
  if (!width || frame.drawing === drawing) return;
  if (!frame.drawing) frame.textContent = "";
  frame.drawing = drawing;
  const { data, layout } = JSON.parse(figure);
  const whole = { ...layout, width, height, dragmode: false, template: template(frame) };
  Plotly.react(frame, data, whole, { displayModeBar: false });
}

export default function ({ data, parentElement }) {
  let frame = parentElement.querySelector(".chart");
  if (!frame) {
    frame = parentElement.appendChild(document.createElement("div"));
    Object.assign(frame, { className: "chart", role: "figure" });
    new ResizeObserver(() => draw(frame)).observe(frame);
  }
  Object.assign(frame, { wanted: data, ariaLabel: data.alt });
  frame.style.height = `${data.rems}rem`;
  draw(frame);
}
