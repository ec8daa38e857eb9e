import { Bean, Binding, BindingBuilder, Configuration, HeadersExchange, Queue } from 'springhare';

@Configuration()
export class Documents {
  @Bean()
  exchange(): HeadersExchange {
    return new HeadersExchange('documents');
  }

  @Bean()
  printer(): Queue {
    return new Queue('documents.printer');
  }

  @Bean()
  archive(): Queue {
    return new Queue('documents.archive');
  }

  @Bean()
  printInvoicesInPdf(): Binding {
    return BindingBuilder.bind(this.printer()).to(this.exchange()).whereAll({ kind: 'invoice', format: 'pdf' }).match();
  }

  @Bean()
  archiveInvoicesAndPdfs(): Binding {
    return BindingBuilder.bind(this.archive()).to(this.exchange()).whereAny({ kind: 'invoice', format: 'pdf' }).match();
  }
}
