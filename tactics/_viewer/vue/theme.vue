<template>
  <v-btn icon aria-label="Light or dark" @click="choose($vuetify.theme.dark ? 'light' : 'dark')">
    <v-icon>mdi-brightness-6</v-icon>
  </v-btn>
</template>
<script>
const KEY = ":solara:theme.variant"; // Solara reads it as the page loads.
module.exports = {
  mounted() {
    this.choose(JSON.parse(localStorage.getItem(KEY)) || "auto");
  },
  methods: {
    choose(variant) {
      localStorage.setItem(KEY, JSON.stringify(variant));
      const system = matchMedia("(prefers-color-scheme: dark)").matches;
      this.$vuetify.theme.dark = variant === "auto" ? system : variant === "dark";
    },
  },
};
</script>
