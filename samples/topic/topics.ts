import { Bean, Binding, BindingBuilder, Configuration, Queue, TopicExchange } from 'springhare';

@Configuration()
export class Topics {
  @Bean()
  exchange(): TopicExchange {
    return new TopicExchange('topics');
  }

  @Bean()
  exact(): Queue {
    return new Queue('topics.exact');
  }

  @Bean()
  wildcard(): Queue {
    return new Queue('topics.wildcard');
  }

  /** With no binding, it gets nothing from the exchange. */
  @Bean()
  unbound(): Queue {
    return new Queue('topics.unbound');
  }

  @Bean()
  exactBinding(): Binding {
    return BindingBuilder.bind(this.exact()).to(this.exchange()).with('topic');
  }

  /** `#` stands for any number of words, also none. */
  @Bean()
  wildcardBinding(): Binding {
    return BindingBuilder.bind(this.wildcard()).to(this.exchange()).with('topic.#');
  }
}
