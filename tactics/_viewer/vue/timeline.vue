<template>
  <div class="timeline">
    <b id="round">Round {{ round }}</b>
    <input type="range" aria-label="Round" min="0" :max="last" :value="held === null ? round : held" :disabled="!last" @input="drag" @change="drop" />
    <button class="plain" :disabled="over" @click="finish(true)">To the end</button>
  </div>
</template>
<script>
module.exports = {
  data: () => ({ held: null, timer: null }),
  methods: {
    drag(event) {
      this.held = Number(event.target.value);
      this.timer = this.timer || setTimeout(() => ((this.timer = null), this.go(this.held)), 80);
    },
    drop(event) {
      clearTimeout(this.timer);
      this.timer = this.held = null;
      this.go(Number(event.target.value));
    },
  },
};
</script>
