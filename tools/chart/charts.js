// Draws each <div class="charts"> from the JSON in it. The library gets only the points that show at the present zoom.
"use strict";

class Chart {
  constructor(group, {title, unit, isDots, resolution, labels, points}) {
    this.group = group;
    this.unit = unit;
    this.isDots = isDots;
    this.marks = group.marks.filter(mark => mark.chart === "" || mark.chart === title);
    this.labels = new Map(labels);
    this.times = new Float64Array(points.length / 2);
    this.values = new Float64Array(points.length / 2);
    for (let i = 0, micros = 0; i < this.times.length; ++i) {
      this.times[i] = (micros += points[2 * i]) / 1e6;
      this.values[i] = points[2 * i + 1] ?? NaN;
    }

    const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
    const box = add(group.element, "div", {className: "chart"});
    const header = add(box, "header");
    add(header, "b", {textContent: title});
    add(header, "span", {textContent: unit});
    if (resolution) add(header, "span", {textContent: `only the extremes of each ${resolution}`});
    this.readout = add(header, "output");
    this.element = add(box, "div", {className: "graph"});
    this.cursor = add(box, "div", {className: "cursor", hidden: true});
  }

  draw() {
    const {from, to} = this.group;
    this.graph = new Dygraph(this.element, this.rows(from, to), {
      labels: ["time", "value"], legend: "never", stepPlot: true, color: "#3b7dd8", strokeWidth: this.isDots ? 0 : 1.3,
      drawPoints: this.isDots, pointSize: 2, underlayCallback: (...where) => this.drawMarks(...where),
      highlightCircleSize: 0, yRangePad: 8, panEdgeFraction: 1e-9, gridLineColor: "#888", gridLineWidth: 0.2,
      axisLineColor: "#888",
      axes: {
        x: {axisLabelFormatter: time => `${+time.toFixed(6)} s`, pixelsPerLabel: 90, axisLabelWidth: 90},
        y: {axisLabelWidth: 120, pixelsPerLabel: 20, axisLabelFormatter: value => `${+value.toPrecision(12)}`, ...this.labelledAxis()},
      },
      drawCallback: (graph, isFirst) => isFirst || this.group.zoom(...graph.xAxisRange()),
    });
    this.element.addEventListener("mousemove", event => {
      this.group.point(this.graph.toDataXCoord(event.clientX - this.element.getBoundingClientRect().left));
    });
  }

  drawMarks(canvas, {y, h, w, x}, graph) {
    canvas.save();
    canvas.font = "bold 12px system-ui, sans-serif";
    for (const {kind, from, to, text} of this.marks) {
      const left = graph.toDomXCoord(from), width = Math.max(graph.toDomXCoord(to) - left, 2);
      canvas.fillStyle = {fault: "#e08a1e28", window: "#d932321c", failure: "#d93232", success: "#2a9d5a"}[kind];
      if (kind === "success") canvas.fillRect(left - 3, y, 6, 6); else canvas.fillRect(left - 1, y, width, h);
      if (kind !== "failure") continue;
      canvas.textAlign = left > x + w * 0.8 ? "right" : "left";
      canvas.fillText(text, left + (canvas.textAlign === "right" ? -6 : 6), y + h / 2);
    }
    canvas.restore();
  }

  // Labels in place of numbers, if each value has one, and they are few enough to read.
  labelledAxis() {
    const seen = new Set();
    for (const value of this.values) {
      if (Number.isNaN(value)) continue;
      if (!this.labels.has(value) || seen.add(value).size > 16) return {};
    }
    // The library takes a tick's label for HTML.
    const asHtml = text => Object.assign(document.createElement("i"), {textContent: text}).innerHTML;
    const values = [...seen].sort((a, b) => a - b);
    const ticker = (low, high, pixels) => {
      let above = -Infinity;
      return values.filter(v => (v - above) / (high - low) * pixels >= 11 && (above = v, true))
          .map(v => ({v, label: asHtml(this.labels.get(v))}));
    };
    return seen.size === 0 ? {} : {ticker, valueRange: [values[0] - 0.2, values.at(-1) + 0.2]};
  }

  // Of the last point up to that time, or -1.
  indexAt(time) {
    let low = 0;
    for (let high = this.times.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.times[middle] <= time) low = middle + 1; else high = middle;
    }
    return low - 1;
  }

  // For each column of pixels its first, lowest, highest and last point and a gap, which look the same as all of them.
  rows(from, to) {
    const {times, values} = this;
    const column = (to - from) / Math.max(this.element.clientWidth * devicePixelRatio, 500);
    const rows = [[this.group.from, null]];
    const stop = Math.min(this.indexAt(to) + 2, times.length);
    for (let begin = Math.max(this.indexAt(from - 1e-7), 0), end; begin < stop; begin = end) {
      let lowest = begin, highest = begin, gap = begin;
      for (end = begin + 1; end < stop && times[end] < times[begin] + column; ++end) {
        if (Number.isNaN(values[end])) gap = end;
        if (values[end] < values[lowest] || Number.isNaN(values[lowest])) lowest = end;
        if (values[end] > values[highest] || Number.isNaN(values[highest])) highest = end;
      }
      for (const i of new Set([begin, lowest, highest, gap, end - 1].sort((a, b) => a - b)))
        rows.push([times[i], Number.isNaN(values[i]) ? null : values[i]]);
    }
    // The line ends at its last point, and the axis with the group.
    rows.push([rows.at(-1)[0], null], [this.group.to, null]);
    return rows;
  }

  point(time) {
    const [from, to] = this.graph.xAxisRange();
    this.cursor.hidden = !(from <= time && time <= to);
    this.cursor.style.left = `${this.graph.toDomXCoord(time)}px`;
    const value = time <= this.times.at(-1) ? this.values[this.indexAt(time)] ?? NaN : NaN;
    const label = this.labels.has(value) ? ` (${this.labels.get(value)})` : "";
    const text = Number.isNaN(value) ? "no value" : `${value} ${this.unit}`.trim() + label;
    const digits = Math.min(Math.max(Math.ceil(-Math.log10((to - from) / 1000)), 0), 6);
    const slack = (to - from) / 200;
    this.element.title = [...new Set(this.marks.filter(mark => mark.from - slack <= time && time <= mark.to + slack)
        .map(mark => mark.text))].join("\n");
    this.readout.textContent = this.cursor.hidden ? "" : `${text} at ${time.toFixed(digits)} s`;
  }
}

class ChartGroup {
  constructor(element) {
    const {from, to, charts, marks} = JSON.parse(element.firstChild.textContent);
    element.firstChild.remove();
    Object.assign(this, {element, marks, from, to: Math.max(to, from + 1e-3), time: NaN, isBusy: true});
    this.charts = charts.map(chart => new Chart(this, chart));
    for (const chart of this.charts) chart.draw();
    this.isBusy = false;
  }

  zoom(from, to) {
    if (this.isBusy) return;  // each chart's drawing calls this again
    this.isBusy = true;
    for (const chart of this.charts) chart.graph.updateOptions({file: chart.rows(from, to), dateWindow: [from, to]});
    this.isBusy = false;
    this.point(this.time);
  }

  point(time) {
    this.time = time;
    for (const chart of this.charts) chart.point(time);
  }
}

addEventListener("DOMContentLoaded", () => {
  for (const element of document.querySelectorAll(".charts")) {
    // What is folded away has no size yet, and a long sweep would take long to draw.
    const draw = () => element.group ??= new ChartGroup(element);
    const fold = element.closest("details:not([open])");
    if (fold) fold.addEventListener("toggle", draw); else draw();
  }
});

addEventListener("hashchange", () => document.querySelector("details:target")?.setAttribute("open", ""));
