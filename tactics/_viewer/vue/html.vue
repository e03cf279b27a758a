<template>
  <div v-show="html" :class="classes" v-html="html" @mousedown.left="send" @click="clicked" @keydown.enter="entered"></div>
</template>
<script>
module.exports = {
  methods: {
    // On the press, since in play the element is gone before the release.
    send(event) {
      const picked = event.target.closest("[data-pick]");
      if (picked) this.pick(picked.dataset.pick);
    },
    clicked(event) {
      if (event.detail === 0) this.send(event);
    },
    entered(event) {
      if (event.target.tagName !== "BUTTON") this.send(event);
    },
  },
};
</script>
