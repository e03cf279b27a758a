<template>
  <div class="form">
    <section v-for="group in groups" :key="group.title" :class="group.style">
      <h3 v-if="group.title" :class="{ sided: group.style }">{{ group.title }}</h3>
      <component
        v-for="(fields, folded) in [group.fields, group.more]"
        v-if="fields.length"
        :key="folded"
        :is="folded ? 'details' : 'div'"
        :open="folded && group.open"
      >
        <summary v-if="folded">More</summary>
        <div class="fields">
          <div v-for="field in fields" :key="field.key" :class="['field', field.kind, { half: field.half, wrong: field.error }]" :title="field.about">
            <label :for="field.key">{{ field.label }}</label>
            <select v-if="field.kind === 'select'" :id="field.key" :value="shown(field)" @change="send(field, $event.target.value)">
              <option v-for="choice in field.choices" :value="choice">{{ (field.names || {})[choice] || choice }}</option>
            </select>
            <input v-else-if="field.kind === 'switch'" :id="field.key" type="checkbox" :checked="shown(field) === 'true'" @change="send(field, String($event.target.checked))" />
            <div v-else class="entry">
              <input
                :id="field.key"
                :value="shown(field)"
                :aria-invalid="!!field.error"
                :aria-describedby="field.key + '.note'"
                autocomplete="off"
                autocapitalize="off"
                spellcheck="false"
                @input="$set(typing, field.key, $event.target.value)"
                @change="send(field, $event.target.value)"
              />
              <select v-if="field.choices.length" :aria-label="field.label + ' choices'" :value="field.text" @change="send(field, $event.target.value)">
                <option v-for="choice in field.choices">{{ choice }}</option>
              </select>
            </div>
            <p v-if="field.error" :id="field.key + '.note'" role="alert">{{ field.error }}</p>
            <p v-else-if="field.about && !field.quiet" :id="field.key + '.note'" class="aside">{{ field.about }}</p>
          </div>
        </div>
      </component>
    </section>
  </div>
</template>
<script>
module.exports = {
  // What is being typed is kept here, so that an answer about another field does not wipe it.
  data: () => ({ typing: {}, sent: {} }),
  watch: {
    groups() {
      this.sent = {};
    },
  },
  methods: {
    shown(field) {
      return this.typing[field.key] ?? this.sent[field.key] ?? field.text;
    },
    send(field, text) {
      this.$delete(this.typing, field.key);
      this.$set(this.sent, field.key, text);
      this.edit({ [field.key]: text });
    },
  },
};
</script>
