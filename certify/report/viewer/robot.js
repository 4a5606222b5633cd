// One robot in a Stage, made from what solids.py writes.
"use strict";

const COLOURS = { a: 0x2f7fe0, b: 0xe8871e };

// From 16 numbers, row by row.
function matrixOf(numbers) {
  return new THREE.Matrix4().set(...numbers);
}

function unpackedLevels(text) {
  return new Uint16Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

// From `Solids.meshes()` to geometries by key.
function unpackedMeshes(packed) {
  const meshes = new Map();
  for (const [key, mesh] of Object.entries(packed)) {
    const place = (level, index) => mesh.low[index % 3] + level * mesh.step;
    const vertices = Float32Array.from(unpackedLevels(mesh.vertices), place);
    const geometry = new THREE.BufferGeometry();
    geometry.setAttribute("position", new THREE.BufferAttribute(vertices, 3));
    geometry.setIndex(new THREE.BufferAttribute(unpackedLevels(mesh.faces), 1));
    meshes.set(key, geometry);
  }
  return meshes;
}

function geometryOf({ type, form }, meshes) {
  if (type === "mesh") return meshes.get(form);
  const [x, y, z] = form;
  if (type === "box") return new THREE.BoxGeometry(2 * x, 2 * y, 2 * z);
  if (type === "plane") return new THREE.PlaneGeometry(2 * x || 2, 2 * y || 2);
  if (type === "sphere") return new THREE.SphereGeometry(x, 24, 16);
  if (type === "ellipsoid") return new THREE.SphereGeometry(1, 24, 16).scale(x, y, z);
  const alongY =
    type === "capsule"
      ? new THREE.CapsuleGeometry(x, 2 * y, 6, 20)
      : new THREE.CylinderGeometry(x, x, 2 * y, 28);
  return alongY.rotateX(Math.PI / 2);
}

function placed(object, parent, pose = new THREE.Matrix4()) {
  object.matrixAutoUpdate = false;
  object.matrix.copy(pose);
  parent.add(object);
  return object;
}

function materialOf(colour, options = {}) {
  const plain = { flatShading: true, transparent: true, side: THREE.DoubleSide, shininess: 10 };
  return new THREE.MeshPhongMaterial({ color: colour, ...plain, ...options });
}

// Each of `links` has its `frame`, a `material` of its own, its `solids` and its `colliders`.
// The colliders start hidden.
class Robot {
  constructor(data, meshes, colour, parent) {
    this.colour = colour;
    this.group = placed(new THREE.Group(), parent);
    this.links = data.links.map((link) => ({
      ...link,
      frame: placed(new THREE.Group(), this.group),
      material: materialOf(colour),
      solids: [],
      colliders: [],
    }));
    for (const shape of data.shapes) {
      const { frame, material, solids } = this.links[shape.link];
      const solid = new THREE.Mesh(geometryOf(shape, meshes), material);
      solids.push(placed(solid, frame, matrixOf(shape.pose)));
    }
    for (const shape of data.colliders) {
      const { frame, colliders } = this.links[shape.link];
      const solid = new THREE.Mesh(geometryOf(shape, meshes), materialOf(colour));
      solid.name = shape.name;
      solid.visible = false;
      colliders.push(placed(solid, frame, matrixOf(shape.pose)));
    }
    this.links.forEach((link, index) => {
      if (index > 0 && link.solids.length === 0) this.#addRods(link, index);
    });
    this.bend((link) => link.ref);
  }

  // `positionOf(link)` gives the position of each hinge and slide. Other joints stay as written.
  bend(positionOf) {
    for (const link of this.links) {
      const pose = matrixOf(link.pose);
      if (link.type === "hinge" || link.type === "slide") {
        pose.multiply(motionOf(link, positionOf(link)));
      }
      if (link.parent >= 0) pose.premultiply(this.links[link.parent].frame.matrix);
      link.frame.matrix.copy(pose);
    }
    this.#settle();
  }

  // For each link, its pose in the world as [x, y, z, qw, qx, qy, qz].
  place(poses) {
    poses.forEach(([x, y, z, qw, qx, qy, qz], index) => {
      const turn = new THREE.Quaternion(qx, qy, qz, qw).normalize();
      this.links[index].frame.matrix.makeRotationFromQuaternion(turn).setPosition(x, y, z);
    });
    this.#settle();
  }

  // The box around these links in the scene's frame. By default, a scene's walls are left out.
  box(links = this.links.length > 1 ? this.links.slice(1) : this.links) {
    const box = new THREE.Box3();
    for (const link of links) link.solids.forEach((solid) => box.expandByObject(solid));
    return box;
  }

  #settle() {
    this.group.parent.updateMatrixWorld(true);
  }

  // A link without shapes is drawn as rods from its joint to its centre of mass and its children.
  #addRods(link, index) {
    const children = this.links.filter((other) => other.parent === index);
    const ends = [link.com, ...children.map(({ pose }) => [pose[3], pose[7], pose[11]])];
    for (const end of ends.map((numbers) => new THREE.Vector3(...numbers))) {
      if (end.length() < 1e-6) continue;
      const path = new THREE.LineCurve3(new THREE.Vector3(), end);
      const rod = new THREE.TubeGeometry(path, 1, 0.06 * end.length(), 10);
      link.solids.push(placed(new THREE.Mesh(rod, link.material), link.frame));
    }
  }
}

// How a hinge or a slide at this position has moved its link from the written pose.
function motionOf(link, position) {
  const axis = new THREE.Vector3(...link.axis);
  const step = position - link.ref;
  if (link.type === "hinge") return new THREE.Matrix4().makeRotationAxis(axis, step);
  return new THREE.Matrix4().setPosition(axis.multiplyScalar(step));
}
