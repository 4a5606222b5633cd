// The marks that show a difference, made from what marks.py writes. Nothing ever hides one.
"use strict";

// Where two marks coincide, A's shows around B's.
const THICKNESS = { a: 1.6, b: 0.9 };
const BAND = { a: [0.82, 1], b: [0.62, 0.8] };
const DRAWN_AFTER = { a: 20, b: 30 };

function markPiece(geometry, side, opacity = 1) {
  const options = { opacity, depthTest: false, flatShading: false, side: THREE.FrontSide };
  const piece = new THREE.Mesh(geometry, materialOf(COLOURS[side], options));
  piece.renderOrder = DRAWN_AFTER[side] + (opacity < 1 ? -15 : 0);
  return piece;
}

function dot(side, size) {
  return markPiece(new THREE.SphereGeometry(0.04 * size * THICKNESS[side], 20, 12), side);
}

// Along z, between two heights.
function rod(from, to, radius) {
  const alongY = new THREE.CylinderGeometry(radius, radius, Math.abs(to - from), 12);
  return alongY.rotateX(Math.PI / 2).translate(0, 0, (from + to) / 2);
}

function axisPieces({ side }, size) {
  const radius = 0.012 * size * THICKNESS[side];
  const head = new THREE.ConeGeometry(3.5 * radius, 12 * radius, 16).rotateX(Math.PI / 2);
  const shapes = [rod(-0.7 * size, 0.8 * size, radius), head.translate(0, 0, 0.85 * size)];
  return [...shapes.map((shape) => markPiece(shape, side)), dot(side, size)];
}

function framePieces({ side }, size) {
  const alongZ = () => rod(0, 0.7 * size, 0.008 * size * THICKNESS[side]);
  const rods = [alongZ(), alongZ().rotateY(Math.PI / 2), alongZ().rotateX(-Math.PI / 2)];
  return rods.map((shape) => markPiece(shape, side));
}

// The ellipsoid's three principal rings show its orientation.
function inertiaPieces({ side, radii }, size) {
  const [x, y, z] = radii.map((radius) => Math.max(radius, 1e-3 * size));
  const ring = (place) => {
    const angles = Array.from({ length: 48 }, (_, step) => (step * Math.PI) / 24);
    const points = angles.map((t) => new THREE.Vector3(...place(Math.cos(t), Math.sin(t))));
    const curve = new THREE.CatmullRomCurve3(points, true);
    return markPiece(new THREE.TubeGeometry(curve, 96, 0.005 * size * THICKNESS[side], 6), side);
  };
  return [
    markPiece(new THREE.SphereGeometry(1, 32, 20).scale(x, y, z), side, 0.2),
    ring((c, s) => [x * c, y * s, 0]),
    ring((c, s) => [0, y * c, z * s]),
    ring((c, s) => [x * c, 0, z * s]),
    dot(side, size),
  ];
}

function rangePieces({ side, ends }, size, link) {
  const [inner, outer] = BAND[side].map((share) => share * size);
  const [low, high] = ends ?? (link.type === "hinge" ? [-Math.PI, Math.PI] : [-size, size]);
  const width = Math.max(high - low, link.type === "hinge" ? 0.02 : 0.02 * size);
  const band =
    link.type === "hinge"
      ? new THREE.RingGeometry(inner, outer, 96, 1, low, width)
      : new THREE.BoxGeometry((outer - inner) / 2, 0.02 * size, width);
  if (link.type !== "hinge") band.translate((inner + outer) / 4, 0, low + width / 2);
  const piece = markPiece(band, side, ends ? 0.9 : 0.25);
  piece.material.side = THREE.DoubleSide;
  return [piece];
}

function needle({ side }, size, link) {
  const length = link.type === "hinge" ? 1.08 * size : 0.55 * size;
  const piece = markPiece(rod(0, length, 0.01 * size).rotateY(Math.PI / 2), side);
  piece.material.color.set(0x1d2329);
  piece.renderOrder = DRAWN_AFTER.b + 1;
  return piece;
}

const PIECES = {
  axis: axisPieces,
  frame: framePieces,
  inertia: inertiaPieces,
  range: rangePieces,
  point: ({ side }, size) => [dot(side, size)],
};

// Add a mark to its robot, and return the groups that hold it. `size` is a length in metres.
function addMark(mark, robot, size) {
  const link = robot.links[mark.link];
  const group = new THREE.Group().add(...PIECES[mark.type](mark, size, link));
  if (mark.type !== "range") return [placed(group, link.frame, matrixOf(mark.pose))];

  // The band stays with the parent, and the needle moves with the link.
  const inParent = matrixOf(link.pose).multiply(matrixOf(mark.pose));
  const moving = new THREE.Group().add(needle(mark, size, link));
  return [
    placed(group, robot.links[link.parent].frame, inParent),
    placed(moving, link.frame, matrixOf(mark.pose)),
  ];
}

function removeMark(group) {
  group.removeFromParent();
  for (const piece of group.children) {
    piece.geometry.dispose();
    piece.material.dispose();
  }
}
