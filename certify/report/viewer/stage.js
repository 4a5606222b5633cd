// A canvas with lights and a camera that orbits. Add what it should show to `stage.world`.
"use strict";

const FIELD_OF_VIEW = 30;
const KEY_STEP = 30; // One key press counts as a drag of this many pixels.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 0.8, "=": 0.8, "-": 1.25 };

class Stage {
  // `up` points against gravity, in the frame of `world`. Throws if the browser has no WebGL.
  constructor(canvas, up = [0, 0, 1]) {
    this.canvas = canvas;
    this.renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.renderer.setPixelRatio(window.devicePixelRatio);
    this.camera = new THREE.PerspectiveCamera(FIELD_OF_VIEW, 1);
    this.camera.up.set(0, 0, 1);
    this.world = new THREE.Group();
    this.world.quaternion.setFromUnitVectors(new THREE.Vector3(...up), this.camera.up);

    const headlight = new THREE.DirectionalLight(0xffffff, 2);
    headlight.position.set(0.4, 0.6, 1);
    this.camera.add(headlight, headlight.target);
    this.scene = new THREE.Scene();
    this.scene.background = new THREE.Color(0xf6f8fa);
    this.scene.add(this.world, this.camera, new THREE.AmbientLight(0xffffff, 1.3));

    this.home = { turn: 0.7, tilt: 0.3, radius: 1, centre: new THREE.Vector3() };
    this.goHome();
    this.onDraw = () => {};
    this.#listen();
  }

  // Fill the view with a THREE.Box3, given in the scene's frame.
  lookAt(box) {
    if (box.isEmpty()) return;
    box.getCenter(this.orbit.centre);
    this.orbit.radius = box.getSize(new THREE.Vector3()).length() * 0.55 || 1;
  }

  // Look from this direction, given in the scene's frame.
  lookFrom({ x, y, z }) {
    this.orbit.turn = Math.atan2(y, x);
    this.orbit.tilt = THREE.MathUtils.clamp(Math.atan2(z, Math.hypot(x, y)), -1.5, 1.5);
  }

  // The direction from the centre of the view to the camera.
  get direction() {
    const { turn, tilt } = this.orbit;
    return new THREE.Vector3(Math.cos(turn), Math.sin(turn), Math.tan(tilt)).normalize();
  }

  // Look at a box now, and again after every `reset`.
  setHome(box) {
    this.lookAt(box);
    this.home = { ...this.orbit, centre: this.orbit.centre.clone() };
  }

  goHome() {
    this.orbit = { ...this.home, centre: this.home.centre.clone() };
  }

  reset() {
    this.goHome();
    this.draw();
  }

  zoom(factor) {
    this.orbit.radius *= factor;
    this.draw();
  }

  draw() {
    const { camera, canvas, orbit } = this;
    if (!canvas.clientWidth || !canvas.clientHeight) return;
    camera.aspect = canvas.clientWidth / canvas.clientHeight;
    const halfView = Math.tan(THREE.MathUtils.degToRad(FIELD_OF_VIEW / 2));
    const distance = orbit.radius / (halfView * Math.min(camera.aspect, 1));
    camera.position.copy(orbit.centre).addScaledVector(this.direction, distance);
    camera.lookAt(orbit.centre);
    camera.near = distance / 20;
    camera.far = distance * 100;
    camera.updateProjectionMatrix();
    this.renderer.setSize(canvas.clientWidth, canvas.clientHeight, false);
    this.renderer.render(this.scene, camera);
    this.onDraw();
  }

  #drag(right, down, isMove) {
    const { orbit } = this;
    if (isMove) {
      const shift = new THREE.Vector3(-right, down, 0).applyQuaternion(this.camera.quaternion);
      orbit.centre.addScaledVector(shift, (2 * orbit.radius) / this.canvas.clientHeight);
    } else {
      orbit.turn -= right / 150;
      orbit.tilt = THREE.MathUtils.clamp(orbit.tilt + down / 150, -1.5, 1.5);
    }
    this.draw();
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const [right, down] = ARROWS[event.key];
      this.#drag(KEY_STEP * right, KEY_STEP * down, event.shiftKey);
    } else if (event.key in ZOOM_KEYS) {
      this.zoom(ZOOM_KEYS[event.key]);
    } else if (event.key === "0") {
      this.reset();
    } else {
      return;
    }
    event.preventDefault();
  }

  // The plain wheel and an upright swipe are left to scroll the page. A pinch comes with ctrlKey.
  #listen() {
    const { canvas } = this;
    canvas.tabIndex = 0;
    canvas.style.touchAction = "pan-y";
    canvas.onkeydown = (event) => this.#press(event);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      this.#drag(event.movementX, event.movementY, event.shiftKey || event.buttons > 1);
    };
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(THREE.MathUtils.clamp(event.deltaY, -25, 25) / 150));
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }
}
