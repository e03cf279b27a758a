<template>
  <div class="share">
    <button class="plain" @click="copy">{{ copied ? "Copied" : "Copy link" }}</button>
    <a class="plain" :download="filename" :href="'data:application/toml,' + encodeURIComponent(toml)">Download TOML</a>
  </div>
</template>
<script>
module.exports = {
  data: () => ({ copied: false }),
  watch: {
    query: {
      immediate: true,
      handler(query) {
        history.replaceState(history.state, "", `?${query}`);
        this.copied = false;
      },
    },
  },
  methods: {
    async copy() {
      // A page served to another machine over plain HTTP has no clipboard.
      if (!navigator.clipboard) return prompt("The link to this battle:", location.href);
      await navigator.clipboard.writeText(location.href);
      this.copied = true;
    },
  },
};
</script>
