// Plays the runs in `REPLAY`, which bench/replay.py writes.
"use strict";

(() => {
  const PLOT = { width: 360, height: 170, left: 38, right: 344, top: 8, bottom: 148 };
  const SMOOTHED_SECONDS = 0.5;
  const [SQUARE, SQUARES] = [0.5, 12]; // The side in metres, and how many lie to either side.
  const element = (id) => document.getElementById(`replay-${id}`);
  const css = (colour) => `#${colour.toString(16).padStart(6, "0")}`;
  const meshes = unpackedMeshes(REPLAY.meshes);

  // A patch of squares, which moves along with the robot one square at a time.
  function floorGrid() {
    const ends = [];
    for (let x = -SQUARES; x <= SQUARES; x++) {
      for (let y = -SQUARES; y < SQUARES; y++) ends.push(x, y, 0, x, y + 1, 0, y, x, 0, y + 1, x, 0);
    }
    const geometry = new THREE.BufferGeometry();
    geometry.setAttribute("position", new THREE.Float32BufferAttribute(ends, 3));
    geometry.scale(SQUARE, SQUARE, 1);
    return new THREE.LineSegments(geometry, new THREE.LineBasicMaterial({ color: 0xc5ccd3 }));
  }

  class Lane {
    constructor(data, figure, colour) {
      Object.assign(this, { data, figure, colour, links: data.robot.links.length });
      figure.querySelector(".swatch").style.background = css(colour);
      try {
        this.stage = new Stage(figure.querySelector("canvas"));
      } catch {
        figure.querySelector("canvas").remove();
        element("no-view").hidden = false;
        return;
      }
      this.robot = new Robot(data.robot, meshes, colour, this.stage.world);
      this.grid = floorGrid();
      this.stage.world.add(this.grid);
    }

    choose(number) {
      this.take = this.data.takes[number];
      const bytes = Uint8Array.from(atob(this.take.poses), (letter) => letter.charCodeAt(0));
      this.poses = new Float32Array(bytes.buffer);
      this.frames = this.poses.length / (7 * this.links);
      this.seconds = (this.frames - 1) * this.take.period;
      const { fall, floor } = this.take;
      const ending = fall ? `${fall} after ${this.seconds.toFixed(1)} s` : "";
      this.figure.querySelector("strong").textContent = ending;
      if (!this.stage) return;
      this.grid.visible = floor !== null;
      this.grid.position.z = floor ?? 0;
      this.followed = this.place(0);
      this.stage.lookFrom({ x: 0.6, y: -1, z: 0.3 });
      this.stage.setHome(this.robot.box().expandByScalar(0.02));
    }

    // Returns where the robot's first link then stands on the floor.
    place(frame) {
      const start = frame * 7 * this.links;
      const pose = (_, link) => this.poses.subarray(start + 7 * link, start + 7 * link + 7);
      const poses = Array.from({ length: this.links }, pose);
      this.robot.place(poses);
      const [x, y] = poses[Math.min(1, this.links - 1)];
      return new THREE.Vector3(x, y, 0);
    }

    showColliders(isShown) {
      for (const link of this.robot?.links ?? []) {
        link.solids.forEach((solid) => (solid.visible = !isShown));
        link.colliders.forEach((solid) => (solid.visible = isShown && solid.geometry.type !== "PlaneGeometry"));
      }
      this.stage?.draw();
    }

    show(time) {
      if (!this.stage) return;
      const place = this.place(Math.min(Math.round(time / this.take.period), this.frames - 1));
      const step = place.clone().sub(this.followed);
      this.stage.orbit.centre.add(step);
      this.stage.home.centre.add(step);
      this.followed = place;
      this.grid.position.x = SQUARE * Math.round(place.x / SQUARE);
      this.grid.position.y = SQUARE * Math.round(place.y / SQUARE);
      this.stage.draw();
    }
  }

  function drawn(parent, tag, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
    return parent.appendChild(made);
  }

  function smoothed(values, reach) {
    return values.map((_, index) => {
      const near = values.slice(Math.max(index - reach, 0), index + reach + 1);
      return near.reduce((sum, value) => sum + value) / near.length;
    });
  }

  // Round numbers that span the interval in a few steps.
  function ticks(low, high) {
    const least = (high - low) / 5;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
    return Array.from({ length: last - first + 1 }, (_, n) => +((first + n) * step).toPrecision(6));
  }

  const across = (time) => PLOT.left + ((PLOT.right - PLOT.left) * time) / duration;

  // Returns the line that marks the present.
  function plot(axis) {
    const figure = element("plots").appendChild(document.createElement("figure"));
    figure.appendChild(document.createElement("figcaption")).textContent = REPLAY.axes[axis];
    const box = `0 0 ${PLOT.width} ${PLOT.height}`;
    const label = `${REPLAY.axes[axis]} over time`;
    const svg = drawn(figure, "svg", { viewBox: box, role: "img", "aria-label": label });
    const series = lanes.map(({ take }) => take.velocities.map((row) => row[axis]));
    const command = REPLAY.command[axis];
    const all = [0, command - 0.1, command + 0.1, ...series.flat()];
    const rows = ticks(Math.min(...all), Math.max(...all));
    const share = (value) => (value - rows[0]) / (rows.at(-1) - rows[0]);
    const height = (value) => PLOT.bottom + (PLOT.top - PLOT.bottom) * share(value);
    const level = (value) => ({ x1: PLOT.left, x2: PLOT.right, y1: height(value), y2: height(value) });
    for (const value of rows) {
      drawn(svg, "line", { ...level(value), stroke: "#e1e5e9" });
      drawn(svg, "text", { x: PLOT.left - 5, y: height(value) + 4, "text-anchor": "end" }, value);
    }
    for (const time of ticks(0, duration).filter((value) => value <= duration + 1e-6)) {
      drawn(svg, "text", { x: across(time), y: PLOT.height - 6, "text-anchor": "middle" }, `${time} s`);
    }
    lanes.forEach(({ take, colour }, number) => {
      const line = (values, style) => {
        const points = values.map((value, n) => `${across(n * take.period)},${height(value)}`);
        drawn(svg, "polyline", { points: points.join(" "), fill: "none", stroke: css(colour), ...style });
      };
      line(series[number], { opacity: 0.3 });
      const reach = Math.round(SMOOTHED_SECONDS / 2 / take.period);
      line(smoothed(series[number], reach), { "stroke-width": 2 });
    });
    drawn(svg, "line", { ...level(command), stroke: "#1d2329", "stroke-dasharray": "5 4" });
    return drawn(svg, "line", { y1: PLOT.top, y2: PLOT.bottom, stroke: "#59636e" });
  }

  function show(time) {
    element("time").value = time;
    element("clock").value = `${time.toFixed(1)} s`;
    for (const cursor of cursors) ["x1", "x2"].forEach((end) => cursor.setAttribute(end, across(time)));
    lanes.forEach((lane) => lane.show(time));
  }

  function choose() {
    lanes.forEach((lane) => lane.choose(element("start").selectedIndex));
    duration = Math.max(...lanes.map((lane) => Math.max(lane.seconds, lane.take.period)));
    element("time").max = duration;
    element("plots").replaceChildren();
    const hasPlots = REPLAY.command && lanes.every((lane) => lane.take.velocities);
    cursors = hasPlots ? [0, 1, 2].map(plot) : [];
    show(0);
  }

  function setPlaying(isPlaying) {
    cancelAnimationFrame(request);
    request = null;
    element("play").textContent = isPlaying ? "Pause" : "Play";
    if (!isPlaying) return;
    const now = element("time").valueAsNumber;
    const origin = performance.now() / 1000 - (now < duration - 1e-3 ? now : 0);
    const advance = () => {
      const time = Math.min(performance.now() / 1000 - origin, duration);
      show(time);
      if (time < duration) request = requestAnimationFrame(advance);
      else setPlaying(false);
    };
    request = requestAnimationFrame(advance);
  }

  const figures = element("lanes").children;
  const colours = [COLOURS.a, COLOURS.b];
  const lanes = REPLAY.lanes.map((data, n) => new Lane(data, figures[n], colours[n % 2]));
  let [duration, cursors, request] = [0, [], null];
  element("play").onclick = () => setPlaying(request === null);
  element("time").oninput = () => {
    setPlaying(false);
    show(element("time").valueAsNumber);
  };
  element("colliders").onchange = ({ target }) => {
    lanes.forEach((lane) => lane.showColliders(target.checked));
  };
  element("start").onchange = () => {
    setPlaying(false);
    choose();
  };
  choose();
})();
